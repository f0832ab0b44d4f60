"""What the linker and the owners share to run on Spark. It needs the `spark` extra."""
