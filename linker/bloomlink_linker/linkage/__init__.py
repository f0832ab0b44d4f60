"""The linkage core, which every engine calls, and its outcome."""
