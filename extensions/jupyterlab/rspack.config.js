// By default an id is a hash of the module's absolute path, so the build would differ from one checkout to the next.
module.exports = { optimization: { moduleIds: "natural", chunkIds: "natural" } };
