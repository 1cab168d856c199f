"""What the back-office and MiniWoB++ suites share: jobs, servers and the command line."""
