"""Every command, declared once. Front ends derive themselves from these declarations."""
