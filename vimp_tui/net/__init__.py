"""The links to a host, over WebRTC or a WebSocket, and the signaling that sets them up."""
