"""DeepSeek Harness: a native plugin, with a permission preset of its own."""
