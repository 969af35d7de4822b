"""Many runs from one file: methods × tasks × seeds × any key."""
