"""What a file is (PRONOM), whether a PDF is sound, and whether ClamAV knows it."""
