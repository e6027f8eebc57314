"""Files, stored records, messages and statistics. Nothing here knows HAKONIWA."""
