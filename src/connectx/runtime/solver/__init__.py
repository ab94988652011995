"""The exact solver and the opening book. Start at `solver.py`; the search is `proof.py`.

After editing `native.py`, or anything that it imports, run `connectx machine-code`.
"""
