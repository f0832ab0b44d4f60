"""The page that tells an approver what one file discloses under one study."""
