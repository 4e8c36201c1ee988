// opencode's `apply_patch` names its files only inside the patch.
import { opencode, PATCHING_MODEL } from "../../src/agents/opencode";
import { testPatching } from "../patching";

const OPENCODE_CONFIG_CONTENT = JSON.stringify({ model: `loopback/${PATCHING_MODEL}` });

testPatching(opencode, { OPENCODE_CONFIG_CONTENT }, (patchText) => ({ patchText }));
