"""From files to raw trials: session records, plain tables and BIDS exports."""
