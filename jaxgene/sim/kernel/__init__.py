"""Whole fights in one C++ kernel, for CPUs and NVIDIA GPUs, with the same bits on all."""
