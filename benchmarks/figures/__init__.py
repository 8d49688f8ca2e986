"""One module a subject. Each lists its figures and gauges in ``FIGURES``, and is found by itself."""
