"""What JavaScript and TypeScript code does."""
