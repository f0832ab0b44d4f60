"""What the operator's report and the analyst's quality page share."""
