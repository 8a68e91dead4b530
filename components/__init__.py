"""What pages are made of: the shell, controls, panels and figures."""
