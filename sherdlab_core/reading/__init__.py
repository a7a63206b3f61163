"""From a page's lettering to each drawing's number, plate, description, scale and size."""
