"""The data folder and its sessions: how they are planned, written, read, merged and backed up."""
