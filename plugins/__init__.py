"""The built-in plugins. They use only the public names of freight.core, as any other package would."""
