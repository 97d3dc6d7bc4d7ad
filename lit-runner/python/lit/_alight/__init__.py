"""The Python half of the bridge to Alight's runner. Suites use nothing in here."""
