"""Tables of finds and of sectors, as excavators keep them."""
