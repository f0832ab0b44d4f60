"""From encoded records to an upload: the shuffle, the handles and the row map."""
