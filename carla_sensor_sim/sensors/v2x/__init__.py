"""Vehicle-to-everything radio: cooperative awareness messages (CAMs) and custom ones."""
