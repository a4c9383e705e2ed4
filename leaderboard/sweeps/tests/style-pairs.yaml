version: 1
base: nlut/style-pairs
data: {root: data/style-pairs}
