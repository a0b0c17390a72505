"""The challenge's leaderboard, on the user's own data."""
