"""Workers and jobs: compiling, running and timing, on a GPU or in an interpreter."""
