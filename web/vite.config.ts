// Builds the page into `dist`, which the daemon embeds.
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    // The oldest browsers with `light-dark()`, which every colour uses.
    target: ["chrome123", "firefox124", "safari17.5"],
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
  },
});
