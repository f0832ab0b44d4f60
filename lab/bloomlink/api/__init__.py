"""The Python API, on pandas and Polars frames. `bloomlink` exports its names."""
