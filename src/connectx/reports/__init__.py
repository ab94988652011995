"""Each report as lines, tables and boards, which its command prints and its call shows."""
