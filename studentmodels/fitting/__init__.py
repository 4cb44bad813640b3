"""What student models and their evaluation share: the rows, the contract, the schemes and the scores."""
