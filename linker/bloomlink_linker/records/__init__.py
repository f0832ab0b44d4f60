"""The parties' uploads as one matrix of records, in an order that follows from their content."""
