"""Makes the pages that the editor shows to a person. Their links name a command of the extension."""
