// The entry points that enhancement uses.
#pragma once
