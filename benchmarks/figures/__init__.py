"""One module a subject. Each lists its `timing.Figure` objects in ``FIGURES``, and is found by itself."""
