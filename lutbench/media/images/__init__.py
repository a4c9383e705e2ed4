"""Still images, and folders of them."""
