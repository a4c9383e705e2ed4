"""Run folders, sweeps, results and the leaderboard."""
