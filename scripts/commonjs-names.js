// Bundled CommonJS packages expect these names, which an ES module does not have.
export const __filename = import.meta.filename
export const __dirname = import.meta.dirname
