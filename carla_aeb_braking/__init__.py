"""An AEB stack, and the tests that judge one."""
