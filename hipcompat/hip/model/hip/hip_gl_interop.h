// Sharing with OpenGL. No rule needs its types, but a fix includes it.
#pragma once
