"""What is known of English and Russian words, from the libraries of the extras `en` and `ru`."""
