"""`python -m flipfold` is the command."""

from flipfold._command import main

main()
