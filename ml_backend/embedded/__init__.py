"""The Label Studio that sherdlab starts itself."""
