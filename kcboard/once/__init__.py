"""Makes a form, or an API request with an `Idempotency-Key`, act once however often it arrives."""
