"""An owner's steps, on files or frames, which the commands call and `bloomlink` exports."""
