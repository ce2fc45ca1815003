// The kinds of text that compilers dump.

export const LANGUAGES = [
  { name: "triton-ir", displayName: "Triton IR", suffixes: ["ttir", "ttgir", "glir"] },
  { name: "mlir", displayName: "MLIR", suffixes: ["mlir", "stablehlo"] },
  { name: "llvm-ir", displayName: "LLVM IR", suffixes: ["llir", "ll"] },
  { name: "ptx", displayName: "PTX", suffixes: ["ptx"] },
  { name: "nvidia-sass", displayName: "NVIDIA SASS", suffixes: ["sass"] },
  { name: "amdgcn", displayName: "AMDGCN", suffixes: ["amdgcn"] },
  { name: "hlo", displayName: "HLO", suffixes: ["hlo"] },
].map((language) => ({ ...language, mime: `text/x-${language.name}` }));
