"""The words of web pages, word processors' files, books and PDFs, got in other processes."""
