"""Strong but fallible players, like those on the ladder. `rival.py` says how they are named."""
