"""Players by name, the referee, the arena, grading and replays."""
