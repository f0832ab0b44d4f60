"""What every command needs to run: kernels, threads, output files and progress bars."""
