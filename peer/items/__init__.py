"""Items: their ids, titles and domains, and the catalog that matches them. No I/O."""
