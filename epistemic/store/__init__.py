"""Tables, migrations, transactions and the text index."""
